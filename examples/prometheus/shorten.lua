-- For `redis_exporter -script`: every figure of INFO shorten, as a list of names and numbers.
local figures = {}

local function add(name, value)
  table.insert(figures, name)
  table.insert(figures, tostring(value))
end

local info = redis.call('INFO', 'shorten')
add('shorten_loaded', info:find('shorten_version:', 1, true) and 1 or 0)
for name, value in info:gmatch('(shorten_[^:\r\n]*):([^\r\n]*)') do
  local kind, namespace = name:match('^shorten_(%a+)_(.*)')
  if kind == 'quota' or kind == 'usage' then
    for field, number in value:gmatch('([%a_]+)=(%d+)') do
      add('shorten_' .. kind .. '_' .. field .. ':' .. namespace, number)
    end
  elseif name:find('fingerprint$') then
    -- Twelve hex digits fit in a Prometheus sample exactly.
    add(name, tonumber(value:sub(1, 6), 16) * 2 ^ 24 + (tonumber(value:sub(7, 12), 16) or 0))
  elseif name == 'shorten_deny_file_state' then
    add('shorten_deny_file_unreadable', value == 'unreadable' and 1 or 0)
  elseif name == 'shorten_policy_state' then
    add('shorten_policy_unsaved', (value == 'unsaved' or value == 'damaged') and 1 or 0)
  elseif value:find('^%d+$') and name ~= 'shorten_policy_digest' then
    add(name, value)
  end
end
return figures
