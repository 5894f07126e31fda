-- Sends the requests in a file in turn, and prints a summary as one last line of JSON.
-- Its arguments are the file, the kind of idempotency key (none, v7 or v4) and a seed.
--
-- There is no response() hook. With one, wrk spends more on each answer, and on a small machine
-- that holds back the faster server. So a bad status is what wrk itself counts: 400 and above.

local ffi = require("ffi")
ffi.cdef([[
  struct timeval { long seconds; long microseconds; };
  int gettimeofday(struct timeval *now, void *zone);
]])

local floor, format, random = math.floor, string.format, math.random
local now = ffi.new("struct timeval")
local requests = {}
local sent = 0
local key_header

local function uuid_header(first_48_bits, version)
  return format(
    "Idempotency-Key: %08x-%04x-%x%03x-%04x-%06x%06x\r\n",
    floor(first_48_bits / 0x10000),
    first_48_bits % 0x10000,
    version,
    random(0, 0xfff),
    random(0x8000, 0xbfff),
    random(0, 0xffffff),
    random(0, 0xffffff)
  )
end

local key_headers = {
  none = function()
    return ""
  end,
  v7 = function()
    ffi.C.gettimeofday(now, nil)
    return uuid_header(tonumber(now.seconds * 1000 + now.microseconds / 1000), 7)
  end,
  v4 = function()
    return uuid_header(floor(random() * 2 ^ 48), 4)
  end,
}

-- Each request is whole but for its key, and ends with a NUL.
function init(args)
  local file = assert(io.open(args[1], "rb"))
  for text in file:read("*a"):gmatch("%Z+") do
    local first_line, rest = text:match("^(.-\n)(.*)$")
    table.insert(requests, { first_line = first_line, rest = rest })
  end
  file:close()
  key_header = assert(key_headers[args[2]])
  math.randomseed(tonumber(args[3]))
end

function request()
  sent = sent + 1
  local parts = requests[sent % #requests + 1]
  return parts.first_line .. key_header() .. parts.rest
end

function done(summary)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "microseconds": %d, "errors": {"non-2xx": %d, "socket": %d, "timeout": %d}}',
    summary.requests,
    summary.duration,
    errors.status,
    errors.connect + errors.read + errors.write,
    errors.timeout
  ))
end
