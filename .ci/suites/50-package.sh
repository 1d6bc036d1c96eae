spec/package/run
