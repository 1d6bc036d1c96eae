PATH="$NODE24_BIN:$PATH" npm test
