-- Gives at most `count` ids of the list `ids` from the bound `from`, each with its revision and turn
-- unless it has expired.
local ids, from, count, entry_prefix = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local found = {}
for index, id in ipairs(redis.call('ZRANGEBYLEX', ids, from, '+', 'LIMIT', 0, count)) do
  found[index] = { id, unpack(redis.call('HMGET', entry_prefix .. id, 'revision', 'turn')) }
end
return found
