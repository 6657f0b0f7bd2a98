// The code that reads a key's value. For job->seq:
//
//     kind = null; if (keys_wanted() && (value = read(job, seq's place)) != nowhere) kind = signed;
//
// The runtime follows every pointer, since the program itself may never do so. One that leads
// nowhere then causes no crash, and no report from a sanitizer.
#include "emit/hooks.h"
#include "measures/arguments.h"
#include "measures/key.h"

// A part of the variable itself, or else what lies so many bits after an address.
struct place {
  tree type;
  tree within_variable;
  tree address;
  HOST_WIDE_INT offset;
  HOST_WIDE_INT bits;
};

static tree word(unsigned HOST_WIDE_INT value) { return build_int_cstu(uint64_type_node, value); }

static place field_of(const place &whole, tree field) {
  tree type = TREE_TYPE(field);
  if (whole.within_variable)
    return {type,
            build3(COMPONENT_REF, type, unshare_expr(whole.within_variable), field, NULL_TREE),
            NULL_TREE, 0, 0};
  tree bits = DECL_SIZE(field);
  return {type, NULL_TREE, whole.address, whole.offset + int_bit_position(field),
          bits && tree_fits_shwi_p(bits) ? tree_to_shwi(bits) : 0};
}

// Jumps to `nowhere` if the place cannot be read.
static tree add_read(builder &code, const place &from, tree nowhere) {
  if (from.within_variable)
    return add_bits_of(code, from.within_variable);
  tree bits = code.variable(uint64_type_node);
  gcall *read = gimple_build_call(hook_declaration(hook::key_read), 3, from.address,
                                  word(from.offset), word(from.bits));
  gimple_call_set_lhs(read, bits);
  code.add(read);
  code.jump_if(bits, EQ_EXPR, ABI_NO_ADDRESS, nowhere);
  // This extends the sign.
  tree value =
      code.variable(INTEGRAL_TYPE_P(from.type)
                        ? build_nonstandard_integer_type(from.bits, TYPE_UNSIGNED(from.type))
                        : uint64_type_node);
  add_conversion(code, value, bits);
  return add_bits_of(code, value);
}

static place follow(builder &code, const place &pointer, tree nowhere) {
  tree type = TREE_TYPE(pointer.type);
  tree address = add_read(code, pointer, nowhere);
  code.jump_if(address, EQ_EXPR, 0, nowhere);
  return {type, NULL_TREE, address, 0, BITS_PER_UNIT * int_size_in_bytes(type)};
}

static tree add_address_of_array(builder &code, const place &array) {
  tree address = code.variable(uint64_type_node);
  if (!array.within_variable) {
    code.add(
        gimple_build_assign(address, PLUS_EXPR, array.address, word(array.offset / BITS_PER_UNIT)));
    return address;
  }
  mark_addressable(array.within_variable);
  code.add(gimple_build_assign(
      address, add_bits_of(code, build_fold_addr_expr(unshare_expr(array.within_variable)))));
  return address;
}

gcall *read_key(builder &code, const key_path &path) {
  tree kind = code.variable(uint64_type_node);
  tree bits = code.variable(uint64_type_node);
  tree size = code.variable(uint64_type_node);
  tree wanted = code.variable(uint64_type_node);
  tree done = code.label();
  code.add(gimple_build_assign(kind, word(ABI_VALUE_STRING)));
  code.add(gimple_build_assign(bits, word(0)));
  code.add(gimple_build_assign(size, word(-1)));
  gcall *ask = gimple_build_call(hook_declaration(hook::keys_wanted), 0);
  gimple_call_set_lhs(ask, wanted);
  code.add(ask);
  code.jump_if(wanted, EQ_EXPR, 0, done);

  place reached = {TREE_TYPE(path.parts[0]), path.parts[0], NULL_TREE, 0, 0};
  place whole = reached;
  for (size_t i = 1; i < path.parts.size(); i++) {
    whole = reached;
    reached = path.parts[i] ? field_of(whole, path.parts[i]) : follow(code, whole, done);
  }
  bool is_array = is_text_array(reached.type);
  tree value = is_array ? add_address_of_array(code, reached) : add_read(code, reached, done);
  if (path.length)
    code.add(gimple_build_assign(size, add_read(code, field_of(whole, path.length), done)));
  // An array of one character, or none, stands for one of any length.
  if (is_array && int_size_in_bytes(reached.type) > 1)
    code.add(gimple_build_assign(size, word(int_size_in_bytes(reached.type))));
  if (INTEGRAL_TYPE_P(reached.type))
    code.add(gimple_build_assign(kind, word(value_kind_of(reached.type))));
  code.add(gimple_build_assign(bits, value));
  code.add(gimple_build_label(done));
  tree text = build_string_literal(path.text.size() + 1, path.text.c_str());
  return gimple_build_call(hook_declaration(hook::key_enter), 4, text, kind, bits, size);
}
