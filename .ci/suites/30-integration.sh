npm run test:integration -- --runInBand
