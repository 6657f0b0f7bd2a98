// Prints through LLVM's own classes what basics.c prints, apart from its negative value.
#define LLVM_FORCE_ENABLE_STATS 1
#include <llvm/ADT/Statistic.h>
#include <llvm/Support/raw_ostream.h>

static llvm::TrackingStatistic num_folded("fold", "num_folded", "Constants folded");
static llvm::TrackingStatistic balance("fold", "balance", "Goes up and down");
static llvm::TrackingStatistic deepest("regalloc", "deepest", "Deepest nesting");
static llvm::TrackingStatistic level("a", "level", "A setting");

int main() {
  llvm::EnableStatistics(false);
  num_folded += 1234;
  balance += 55;
  deepest.updateMax(7);
  level = 9;
  llvm::PrintStatistics(llvm::outs());
  llvm::PrintStatisticsJSON(llvm::outs());
  llvm::ResetStatistics();
}
