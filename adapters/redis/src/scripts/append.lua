local id, turn, expiry = ARGV[1], ARGV[2], tonumber(ARGV[3])
local seconds, micros = unpack(redis.call('TIME'))
local now = seconds * 1000 + math.floor(micros / 1000)

-- A full server refuses only a script's first write, so that must be one that needs memory.
redis.call('SET', format, 1)

-- Each append adds at most one id, so this keeps up with those that expire.
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', deadlines, '-inf', '(' .. now, 'LIMIT', 0, 16)) do
  redis.call('ZREM', conversations, expired)
  redis.call('ZREM', deadlines, expired)
end

redis.call('ZADD', conversations, 0, id)
redis.call('RPUSH', turns, turn)
if expiry > 0 then
  redis.call('PEXPIREAT', turns, now + expiry)
  redis.call('ZADD', deadlines, now + expiry, id)
else
  redis.call('PERSIST', turns)
  redis.call('ZREM', deadlines, id)
end

-- If every conversation expires, so do their ids, even when no append comes to remove them.
local all_expire = redis.call('ZCARD', conversations) == redis.call('ZCARD', deadlines)
local last = all_expire and redis.call('ZRANGE', deadlines, -1, -1, 'WITHSCORES')[2]
for _, key in ipairs({ conversations, deadlines }) do
  if last then
    redis.call('PEXPIREAT', key, tonumber(last))
  else
    redis.call('PERSIST', key)
  end
end
