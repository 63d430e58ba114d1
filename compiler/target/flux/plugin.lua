-- Flux's job shell loads this for an envelope, on each of its nodes and before it makes the tasks. It does as
-- places.py says: sets the shell's options, and leaves files in the job's folder, where the wrapper looks for them.
local settings, info = shell.options.jsl, shell.info

local function quoted(word)
    return "'" .. word:gsub("'", "'\\''") .. "'"
end

local function ask()
    local pipe = assert(io.popen(string.format("%s python -B %s %s %d %d %d 2>&1 </dev/null", quoted(settings.flux),
                                               quoted(settings.places), quoted(settings.role), info.rank, info.size,
                                               info.ntasks)))
    local text = pipe:read("*a")
    pipe:close()
    local answer = (loadstring or load)(text:match("%-%- places\n(return [^\n]*)") or "return")
    return answer and answer() or {fault = "cannot place the tasks: " .. text:sub(-400)}
end

if settings.userrc then
    source(settings.userrc)
end

local answer = ask()
if answer.taskmap and shell.options.taskmap then
    answer.fault = "the option `taskmap` would take the tasks off their slots"
end
if answer.fault then
    shell.die("jsl: " .. answer.fault)
end
if answer.taskmap then
    shell.options.taskmap = {scheme = "manual", value = answer.taskmap}
end
if answer.cpus and not shell.options["cpu-affinity"] then
    shell.options["cpu-affinity"] = "map:" .. answer.cpus
end
if shell.options["gpu-affinity"] then
    answer.files["jsl-task.places"] = answer.files["jsl-task.places"] .. "jsl_shows_gpus=''\n"
end

local function leave_files()
    for name, contents in pairs(answer.files) do
        local file = assert(io.open(shell.getenv("FLUX_JOB_TMPDIR") .. "/" .. name, "w"))
        assert(file:write(contents))
        assert(file:close())
    end
end

plugin.register {name = "jsl", handlers = {{topic = "shell.post-init", fn = leave_files}}}
