/* instr-gcc and instr-g++. They are programs of their own so that a link to one may have
   any name, and so that they start without the libraries that the reports need. */
#include "stand_in/stand_in.h"
#include "cc/cc.h"

int main(int argc, char **argv) {
  if (argc > 0 && is_stand_in(argv[0]))
    return run_stand_in(argv);
  compile_with_instr(DRIVER, argv + (argc > 0));
}
