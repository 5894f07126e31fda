-- Sends the requests in a file in turn, and prints a summary as one last line of JSON.
--
-- There is no response() hook. With one, wrk spends more on each answer, and on a small machine
-- that holds back the faster server. So a bad status is what wrk itself counts: 400 and above.

local requests = {}
local sent = 0

-- Each request is whole, and ends with a NUL.
function init(args)
  local file = assert(io.open(args[1], "rb"))
  for text in file:read("*a"):gmatch("%Z+") do
    table.insert(requests, text)
  end
  file:close()
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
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
