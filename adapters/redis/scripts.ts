// Each step is one script, so that no process sees half of it and every key has an expiry from its first moment.

/** The keys of one run, in the order in which scripts get them. */
export const KEY_NAMES = ["meta", "log", "alive", "watched", "commands"] as const;

const script = (body: string): string => `local ${KEY_NAMES.join()} = unpack(KEYS)\n${body.replace(/^\s+/gm, "")}`;

/** Gives 1, or 0 if the id is taken. */
export const CREATE: string = script(`
  local owner, leaseMs, watchMs, keepMs = unpack(ARGV)
  if redis.call("EXISTS", meta) == 1 then return 0 end
  redis.call("HSET", meta, "owner", owner, "watchMs", watchMs)
  redis.call("PEXPIRE", meta, leaseMs + keepMs)
  redis.call("SET", alive, 1, "PX", leaseMs)
  redis.call("SET", watched, 1, "PX", watchMs)
  return 1`);

/** Gives the owner, or nothing. */
export const FIND: string = script(`return redis.call("HMGET", meta, "owner")`);

/**
 * Appends frames and renews the lease. It is safe to repeat. Gives whether the run has a reader, then its new commands;
 * or nothing once the lease has lapsed, since readers may have been told that the producer died.
 */
export const WRITE: string = script(`
  local leaseMs, keepMs, written, obeyed, isLast = unpack(ARGV, 1, 5)
  if redis.call("PEXPIRE", alive, leaseMs) == 0 then return {} end
  for at = 6 + redis.call("XLEN", log) - written, #ARGV do
    redis.call("XADD", log, (written + at - 5) .. "-0", "frame", ARGV[at])
  end
  if isLast == "1" then
    redis.call("HSET", meta, "ended", 1)
    redis.call("DEL", alive, watched, commands)
    leaseMs = 0
  end
  for _, key in ipairs({ meta, log, commands }) do redis.call("PEXPIRE", key, leaseMs + keepMs) end
  if #ARGV > 5 or isLast == "1" then redis.call("PUBLISH", log, "") end
  return { redis.call("EXISTS", watched), redis.call("LRANGE", commands, obeyed, -1) }`);

/** Counts as a reader. Gives the run's state, then frames. */
export const READ: string = script(`
  local first, count = unpack(ARGV)
  local watchMs, ended = unpack(redis.call("HMGET", meta, "watchMs", "ended"))
  local reply = { not watchMs and "gone" or ended and "ended" or "dead" }
  if watchMs and redis.call("EXISTS", alive) == 1 then
    reply[1] = "running"
    redis.call("SET", watched, 1, "PX", watchMs)
  end
  for at, entry in ipairs(redis.call("XRANGE", log, first, "+", "COUNT", count)) do reply[at + 1] = entry[2][2] end
  return reply`);

/** Queues a command, which outlasts a lost notification. Gives 1, or 0 if the run is over. */
export const SEND: string = script(`
  if redis.call("EXISTS", alive) == 0 then return 0 end
  redis.call("RPUSH", commands, ARGV[1])
  redis.call("PEXPIRE", commands, redis.call("PTTL", meta))
  redis.call("PUBLISH", commands, "")
  return 1`);
