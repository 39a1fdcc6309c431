-- Changes a paused turn if it has the expected revision, which is '' for none, and tells whether it did.
local id, entry, all, own = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local expected, expiry, revision, turn = ARGV[5], tonumber(ARGV[6]), ARGV[7], ARGV[8]
-- These fail on a key of another type, before anything is written.
redis.call('ZCARD', all)
redis.call('ZCARD', own)
if (redis.call('HGET', entry, 'revision') or '') ~= expected then
  return 0
end

if not revision then
  redis.call('UNLINK', entry)
  redis.call('ZREM', all, id)
  redis.call('ZREM', own, id)
  return 1
end
redis.call('SET', format, 1)
redis.call('HSET', entry, 'revision', revision, 'turn', turn)
redis.call('ZADD', all, 0, id)
redis.call('ZADD', own, 0, id)
for _, key in ipairs({ entry, all, own }) do
  local left = redis.call('PTTL', key)
  -- A list of ids must outlive each of its turns, whatever expiry they were written with.
  local is_shared = key ~= entry and redis.call('ZCARD', key) > 1
  if expiry == 0 then
    redis.call('PERSIST', key)
  elseif not is_shared or (left >= 0 and left < expiry) then
    redis.call('PEXPIRE', key, expiry)
  end
end
-- Each write adds at most one id, so this keeps up with the turns that expire.
for _, oldest in ipairs(redis.call('ZRANGE', all, 0, 15)) do
  if redis.call('EXISTS', entry:sub(1, -#id - 1) .. oldest) == 0 then
    redis.call('ZREM', all, oldest)
  end
end
return 1
