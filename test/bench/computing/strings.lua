-- Key names, a path, and the lines of a report.
local n = tonumber(ARGV[1])
local lines, path = {}, ''
for i = 1, n do
  local key = 'order:' .. i .. ':' .. ARGV[2]
  lines[#lines + 1] = string.format('%s,%d,%05d,%.2f', key:upper(), i * 3, i, i / 7)
  if i % 4 == 0 then path = path .. '/' .. key:sub(7, 12) .. tostring(i) end
end
return #table.concat(lines, '\n') + #path
