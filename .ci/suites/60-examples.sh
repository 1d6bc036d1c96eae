for example in examples/recipes examples/chat; do
  # `npm test` would install what is missing; `npm ci` also proves that the lockfile is whole.
  npm --prefix "$example" ci --no-audit --no-fund
  npm --prefix "$example" test
done
