-- Gives at most `count` ids from the bound `from`, each with whether its turns still exist.
local from, count, turns_prefix = ARGV[1], ARGV[2], ARGV[3]

local found = {}
for index, id in ipairs(redis.call('ZRANGEBYLEX', conversations, from, '+', 'LIMIT', 0, count)) do
  found[index] = { id, redis.call('EXISTS', turns_prefix .. id) }
end
return found
