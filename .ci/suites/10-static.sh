npx prettier --check .
npm run lint
npm run typecheck
node scripts/check-docs.mjs
