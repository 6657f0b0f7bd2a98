#include "gcc/sources.h"

#include "shared.h"

static std::set<std::string> entered_files() {
  std::set<std::string> files = {main_input_filename ? main_input_filename : ""};
  for (int i = 0; i < int(LINEMAPS_ORDINARY_USED(line_table)); i++) {
    const line_map_ordinary *map = LINEMAPS_ORDINARY_MAP_AT(line_table, i);
    if (map->reason == LC_ENTER && LINEMAP_FILE(map))
      files.insert(LINEMAP_FILE(map));
  }
  return files;
}

bool was_read_by_compiler(const std::string &given) {
  static const std::set<std::string> files = entered_files();
  return files.count(given);
}

// The size is unknown for a pipe or a device, so those are never opened.
std::string digest_of(const std::string &path) {
  std::error_code unknown;
  uintmax_t size = std::filesystem::file_size(path, unknown);
  FILE *file = size <= LARGEST_SOURCE_FILE ? fopen(path.c_str(), "re") : nullptr;
  if (!file)
    return "";
  std::string text(size, '\0');
  size = fread(text.data(), 1, size, file);
  fclose(file);
  return std::to_string(hash_bytes(0, text.data(), size));
}
