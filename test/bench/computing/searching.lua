-- The lines of an access log, taken apart.
local bytes, errors, parameters = 0, 0, 0
for line in string.gmatch(ARGV[2], '[^\n]+') do
  local path, status, size = line:match('"%u+ (%S+) HTTP/[%d.]+" (%d+) (%d+)')
  bytes = bytes + tonumber(size)
  if status:find('^5') and line:find('curl', 1, true) then errors = errors + 1 end
  for _, value in path:gmatch('([%w_]+)=([^&]*)') do parameters = parameters + #value end
end
return {bytes, errors, parameters}
