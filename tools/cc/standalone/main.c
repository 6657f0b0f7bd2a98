/* instr-gcc and instr-g++. They are programs of their own so that a link to one may have
   any name, and so that they start without the libraries that the reports need. */
#include "cc.h"

int main(int argc, char **argv) { compile_with_instr(DRIVER, argv + (argc > 0)); }
