export PATH="$NODE24_BIN:$PATH"
cd spec/interop
npm ci
node --test --test-concurrency=1 "*.test.mjs"
