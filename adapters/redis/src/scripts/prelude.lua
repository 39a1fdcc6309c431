-- Starts every script. Redis runs a script as one step but never undoes one, so whatever could make
-- it fail halfway is checked here, before anything is written.
local format, conversations, deadlines, turns = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

for index, expected in ipairs({ 'string', 'zset', 'zset', 'list' }) do
  local found = KEYS[index] and redis.call('TYPE', KEYS[index]).ok or 'none'
  if found ~= 'none' and found ~= expected then
    return redis.error_reply('BESPEAK a key with the prefix holds a ' .. found .. ' in place of a ' .. expected)
  end
end

local version = redis.call('GET', format)
if version and version ~= '1' then
  return redis.error_reply('BESPEAK the keys have format version ' .. version .. ', and this bespeak-redis reads version 1')
end

