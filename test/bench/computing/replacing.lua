-- An access log, made anonymous and escaped.
local text = ARGV[2]:gsub('(%d+%.%d+)%.%d+%.%d+', '%1.x.x')
text = text:gsub('[<>&"]', {['<'] = '&lt;', ['>'] = '&gt;', ['&'] = '&amp;', ['"'] = '&quot;'})
text = text:gsub('user=(%w+)', function(name) return 'user=' .. name:reverse() end)
return #text:gsub('%s+', ' '):match('^%s*(.-)%s*$')
