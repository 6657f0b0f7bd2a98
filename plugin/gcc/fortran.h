// What gfortran makes of a procedure, read from its trees alone.
#ifndef INSTR_PLUGIN_GCC_FORTRAN_H
#define INSTR_PLUGIN_GCC_FORTRAN_H

#include "gcc/builder.h"

// C's `main`, the body that ENTRY statements share, a type's helpers, or libgfortran.
bool is_made_by_gfortran(tree function);

// Only C's `main` calls it.
bool is_main_program(tree function);

// As `module::host::procedure`, or just the last part.
std::string fortran_name(tree function);
std::string bare_fortran_name(tree function);

// Why gfortran may drop calls to it, or nullptr.
const char *why_inexact_in_fortran(tree function);

// Why a skipped call could not give a result that the caller can use, or nullptr.
const char *why_no_fortran_result(tree function);

// If the current function returns a string or an array, fills it with blanks or zeros.
void add_fortran_result(builder &code);

#endif
