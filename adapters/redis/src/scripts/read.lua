-- Gives the index of the first of at most `count` turns before the index `before`, and those turns.
local before, count = tonumber(ARGV[1]), tonumber(ARGV[2])

local length = redis.call('LLEN', turns)
local stop = math.min(before, length)
local start = math.max(stop - count, 0)
if stop == 0 then
  return { 0, {} }
end
-- Counted from the end, so that no server walks the list from its head.
return { start, redis.call('LRANGE', turns, start - length, stop - 1 - length) }
