// Config files: one KEY=VALUE a line, and `#` or `//` starts a comment.
#include "cache/dependencies.h"
#include "options.h"

static const size_t largest_file = size_t(16) << 20;
static const int deepest_nesting = 16;

static std::string read_whole_file(const std::string &path, std::string &text) {
  FILE *file = fopen(path.c_str(), "rb");
  if (!file)
    return xstrerror(errno);
  char buffer[4096];
  for (size_t size; text.size() <= largest_file && (size = fread(buffer, 1, sizeof buffer, file));)
    text.append(buffer, size);
  std::string problem = ferror(file) ? xstrerror(errno) : "";
  fclose(file);
  return text.size() > largest_file ? "it is larger than 16 MiB" : problem;
}

// A path may have `//` in it or at its start, so a comment needs a space beside it.
static span without_comment(span line) {
  const char *at = line.begin;
  for (; at < line.end && *at != '#'; at++) {
    if (at + 1 == line.end || at[0] != '/' || at[1] != '/')
      continue;
    span before = span_trim({line.begin, at});
    if (!span_length(before) || ISBLANK(at[2]) ||
        (before.end < at && !strchr("=,", before.end[-1])))
      break;
  }
  return span_trim({line.begin, at});
}

static void read_lines(span rest, const std::string &path, option_source source) {
  for (int number = 1; rest.begin < rest.end; number++) {
    const char *end = rest.begin + strcspn(rest.begin, "\r\n");
    span line = without_comment({rest.begin, end});
    source.place = path + ":" + std::to_string(number);
    if (span_length(line))
      read_option(std::string(line.begin, line.end), source);
    rest.begin = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
  }
}

std::string read_config_file(const std::string &name, const option_source &from) {
  static std::set<std::string> being_read;
  std::filesystem::path path = std::filesystem::path(from.folder) / name;
  std::string text;
  std::string problem = read_whole_file(path, text);
  if (!problem.empty())
    return problem;
  if (text.find('\0') != std::string::npos)
    return "it holds zero bytes, as UTF-16 does; save it as UTF-8";
  std::error_code ignored;
  std::string identity = std::filesystem::weakly_canonical(path, ignored);
  if (from.depth >= deepest_nesting || !being_read.insert(identity).second)
    return "config files include each other in a loop, or more than 16 deep";
  depend_on_config_file(path, text);

  const std::string byte_order_mark = "\xef\xbb\xbf";
  const std::string no_break_space = "\xc2\xa0";
  if (starts_with(text, byte_order_mark))
    text.erase(0, byte_order_mark.size());
  for (size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;)
    text.replace(at, no_break_space.size(), no_break_space.size(), ' ');
  read_lines(span_of_string(text), path, {"", "", path.parent_path(), from.depth + 1});
  being_read.erase(identity);
  return "";
}
