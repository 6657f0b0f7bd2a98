// Builds, prints and parses documents with nlohmann-json. The argument is how many.
#include <cstdio>
#include <nlohmann/json.hpp>

int main(int argc, char **argv) try {
  long total = 0;
  for (long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; rounds > 0; rounds--) {
    nlohmann::json rows;
    for (int i = 0; i < 1000; i++)
      rows.push_back(
          {{"key", i}, {"label", "row " + std::to_string(i)}, {"cells", {0.5, 7, false}}});
    for (const auto &row : nlohmann::json::parse(rows.dump()))
      total += row.at("key").get<long>() + long(row.at("cells").size());
  }
  std::printf("%ld\n", total);
} catch (const std::exception &error) {
  std::puts(error.what());
  return 1;
}
