-- A median, and the best of some players.
local n = tonumber(ARGV[1])
local times, players = {}, {}
for i = 1, n do
  times[i] = i * 7919 % 1009
  players[i] = {id = i, score = i * 4099 % 211}
end
table.sort(times)
table.sort(players, function(a, b)
  if a.score ~= b.score then return a.score > b.score end
  return a.id < b.id
end)
return {times[math.ceil(n / 2)], players[1].id}
