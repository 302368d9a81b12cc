-- The best players with their profiles, as objects.
local best = redis.call('ZRANGE', 'board', 0, ARGV[1], 'REV', 'WITHSCORES')
local total = 0
for i = 1, #best, 2 do
  local fields, player = redis.call('HGETALL', best[i]), {}
  for j = 1, #fields, 2 do player[fields[j]] = fields[j + 1] end
  total = total + tonumber(best[i + 1]) * tonumber(player.level)
end
return total + #redis.call('LRANGE', 'feed', 0, ARGV[1] * 5)
