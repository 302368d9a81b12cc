-- Makes the access log that other scripts are given.
local lines = {}
for i = 1, tonumber(ARGV[1]) do
  lines[i] = string.format('10.%d.%d.%d - - [12/Mar/2026:10:%02d:07 +0000] "GET /api/orders/%d?user=%s&page=%d HTTP/1.1" %d %d "%s"',
    i % 7, i * 13 % 256, i * 101 % 256, i % 60, i * 7717, ARGV[2], i % 9, i % 6 == 0 and 503 or 200, i * 331 % 9000,
    i % 2 == 0 and 'curl/8.5.0' or 'Mozilla/5.0 (X11; Linux x86_64)')
end
return table.concat(lines, '\n')
