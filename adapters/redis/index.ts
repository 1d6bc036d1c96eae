export type { RedisClient } from "./RedisLink.js";
export * from "./redisRunStore.js";
