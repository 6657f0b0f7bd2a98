#include "gcc/pipeline.h"

const char *short_name_of(const opt_pass *pass) {
  const char *space = strchr(pass->name, ' ');
  return space ? space + 1 : pass->name + (pass->name[0] == '*');
}

std::string instance_name_of(const opt_pass *pass) {
  const char *suffix = g->get_dumps()->get_dump_file_info(pass->static_pass_number)->suffix;
  const char *number = suffix + strlen(".") + strlen(short_name_of(pass));
  return std::string(pass->type == RTL_PASS ? "rtl-" : "tree-") + pass->name + number;
}

std::string symbol_before_cloning(tree function) {
  std::string symbol = symbol_of(function);
  return symbol.substr(0, symbol.find('.', 1));
}
