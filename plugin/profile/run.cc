#include "profile/run.h"

#include "shared.h"

extern "C" {
#include "profile/data_file.h"
#include "shared/base/event_text.h"
#include "shared/base/ignore_file.h"
}

namespace fs = std::filesystem;

static uint64_t microseconds(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return uint64_t(now.tv_sec) * 1000000 + now.tv_nsec / 1000;
}

// The run folder

struct process {
  int pid = 0;
  int parent = 0;
  char name[32] = "";
  unsigned long long start = 0; // in ticks since the boot
};

static process process_numbered(int pid) {
  process found;
  FILE *file = fopen(("/proc/" + std::to_string(pid) + "/stat").c_str(), "re");
  if (!file)
    return found;
  // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers
  if (fscanf(file,
             "%*d (%31[^)]) %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
             "%*s %llu",
             found.name, &found.parent, &found.start) == 3)
    found.pid = pid;
  fclose(file);
  return found;
}

static bool is_one_of(const process &each, const char *names) {
  return each.pid && strstr(names, (std::string(" ") + each.name + " ").c_str());
}

// The outermost make or ninja that led here, or else GCC's driver.
static process whole_build() {
  process build = process_numbered(getppid());
  for (process next = process_numbered(build.parent);; next = process_numbered(next.parent)) {
    if (is_one_of(next, " make gmake ninja ninja-build samu "))
      build = next;
    else if (!is_one_of(next, " sh bash dash libtool ccache cmake "))
      return build;
  }
}

static uint64_t boot_time() {
  unsigned long long seconds = 0;
  FILE *file = fopen("/proc/stat", "re");
  for (char line[256]; file && fgets(line, sizeof line, file);)
    if (starts_with(line, "btime "))
      seconds = strtoull(line + strlen("btime "), nullptr, 10);
  if (file)
    fclose(file);
  return seconds * 1000000;
}

// Every compiler of one build comes to the same name, which is the one that the runtime would
// have given to the build's own process.
static fs::path default_folder(uint64_t own_start) {
  process build = whole_build();
  uint64_t started =
      build.pid ? boot_time() + build.start * 1000000 / sysconf(_SC_CLK_TCK) : own_start;
  char buffer[FILE_NAME_SIZE];
  sink name = sink_into(buffer, sizeof buffer);
  write_run_name(&name, build.name, build.pid, started);
  std::error_code unknown; // which leaves the path relative
  return fs::read_symlink("/proc/" + std::to_string(build.pid) + "/cwd", unknown) / ALL_RUNS /
         sink_string(&name);
}

// The files

static std::map<std::string, event_summary> summaries;

static void write_event_text(std::string &out, const std::string &text) {
  std::string escaped(EVENT_ESCAPE_LENGTH * text.size(), '\0');
  out.append(escaped, 0, event_escape(escaped.data(), span_of_string(text)));
}

static void add_event(std::string &out, const std::string &name, int64_t value) {
  out += "E;";
  write_event_text(out, name);
  out += ';';
  out += std::to_string(value);
  out += '\n';
  event_summary &summary =
      summaries.try_emplace(name, event_summary{0, 0, value, value}).first->second;
  summary = {summary.count + 1, summary.sum + value, std::min(summary.least, value),
             std::max(summary.most, value)};
}

static void add_events(std::string &out, const work &each, bool is_file) {
  const char *key = is_file ? "file" : each.symbol.empty() ? "pass" : "function";
  out.append("P;").append(key).append(";");
  write_event_text(out, each.name);
  out += '\n';
  if (each.flat)
    add_event(out, "time", int64_t(each.flat));
  if (each.size)
    add_event(out, "size", each.size);
  if (each.growth)
    add_event(out, "growth", each.growth);
  for (const auto &[name, count] : each.statistics)
    add_event(out, name, count);
  for (const auto &part : each.parts)
    add_events(out, part.second, false);
  out.append("O;").append(key).append("\n");
}

static uint64_t accumulated(const work &each) {
  uint64_t sum = each.flat;
  for (const auto &part : each.parts)
    sum += accumulated(part.second);
  return sum;
}

static void add_nodes(const work &each, uint32_t parent) {
  static std::map<std::string, uint32_t> passes;
  uint32_t own = 0;
  uint32_t &scope = each.file.empty() ? passes[each.name] : own;
  if (!scope)
    scope = data_file_add_scope(each.name.c_str(),
                                (each.symbol.empty() ? each.name : each.symbol).c_str(),
                                each.file.c_str(), each.line);
  uint32_t node = data_file_add_node(parent, scope, each.calls, accumulated(each), each.flat);
  for (const auto &part : each.parts)
    add_nodes(part.second, node);
}

// Under another name first, so that a reader never sees part of it.
static std::string write_file(const std::string &path, const std::function<void(FILE *)> &fill) {
  std::string draft = path + ".part";
  FILE *file = fopen(draft.c_str(), "wxe");
  if (file) {
    fill(file);
    bool failed = ferror(file);
    if (fclose(file) == 0 && !failed && rename(draft.c_str(), path.c_str()) == 0)
      return "";
  }
  std::string problem = "cannot write " + path + ": " + xstrerror(errno);
  unlink(draft.c_str());
  return problem;
}

static std::string link_latest(const fs::path &folder, const std::string &stem) {
  fs::path draft = folder.parent_path() / ("." + stem + ".part");
  if (symlink(folder.filename().c_str(), draft.c_str()) == 0 &&
      rename(draft.c_str(), (folder.parent_path() / "latest").c_str()) == 0)
    return "";
  std::string problem = "cannot point latest at " + folder.string() + ": " + xstrerror(errno);
  unlink(draft.c_str());
  return problem;
}

std::string write_run(const work &file) {
  uint64_t elapsed = accumulated(file) / 1000;
  uint64_t started = microseconds(CLOCK_REALTIME) - elapsed;
  const char *chosen = getenv("INSTR_OUTPUT");
  bool is_chosen = chosen && *chosen;
  fs::path folder = fs::path(getpwd()) / (is_chosen ? chosen : default_folder(started));
  std::error_code fault;
  bool is_new = fs::create_directories(folder, fault);
  if (fault)
    return "cannot create " + folder.string() + ": " + fault.message();
  // A folder that the user made, or that a link leads to, may hold other files too.
  bool has_own_parent = !is_chosen && !fs::is_symlink(folder.parent_path(), fault);
  fs::path rule = (has_own_parent ? folder.parent_path() : folder) / IGNORE_FILE;
  if (is_new && !fs::exists(rule, fault))
    write_file(rule, [](FILE *out) { fputs(IGNORE_FILE_TEXT, out); });
  if (int error = data_file_begin())
    return xstrerror(error);

  char host[256] = "";
  gethostname(host, sizeof host - 1);
  char buffer[FILE_NAME_SIZE];
  sink name = sink_into(buffer, sizeof buffer);
  write_stem(&name, progname, host, getpid(), started);
  std::string stem = sink_string(&name);
  std::string events;
  add_events(events, file, true);
  std::string event_path = folder / (stem + ".ev");
  std::string problem = write_file(event_path, [&](FILE *out) {
    struct stat status = {};
    fstat(fileno(out), &status);
    data_file_add_event_file(event_path.c_str(), status.st_ino);
    fwrite(events.data(), events.size(), 1, out);
  });
  if (!problem.empty())
    return problem;
  for (const auto &[name, summary] : summaries)
    data_file_add_event(name.c_str(), summary);
  add_nodes(file, 0);
  problem = write_file(folder / (stem + ".instr"),
                       [&](FILE *out) { data_file_write(out, progname, host, started, elapsed); });
  return problem.empty() && !is_chosen ? link_latest(folder, stem) : problem;
}
