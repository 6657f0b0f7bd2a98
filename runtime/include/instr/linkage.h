/* How the other headers declare things. Not for use elsewhere. */
#ifndef INSTR_LINKAGE_H
#define INSTR_LINKAGE_H

/* Inlined even at -O0, and never counted as one of the program's functions. */
#define INSTR_ALWAYS_ __inline__ __attribute__((__always_inline__, __no_instrument_function__))
#define INSTR_INLINE_ static INSTR_ALWAYS_

#ifdef __cplusplus
#define INSTR_EXTERN_ extern "C" __attribute__((__visibility__("default")))
#else
#define INSTR_EXTERN_ extern __attribute__((__visibility__("default")))
#endif

/* A function of the library, with the body that stands in for it when disabled. */
#ifdef INSTR_DISABLE
#define INSTR_FUNCTION_(declaration, disabled)                                                     \
  INSTR_INLINE_ declaration { disabled; }
#else
#define INSTR_FUNCTION_(declaration, disabled) INSTR_EXTERN_ declaration;
#endif

#endif
