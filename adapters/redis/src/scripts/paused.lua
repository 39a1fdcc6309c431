-- Gives at most `count` ids of the list `ids` from the bound `from`, each with its turn unless that has expired.
local ids, from, count, entry_prefix = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local found = {}
for index, id in ipairs(redis.call('ZRANGEBYLEX', ids, from, '+', 'LIMIT', 0, count)) do
  found[index] = { id, redis.call('HGET', entry_prefix .. id, 'turn') }
end
return found
