//     p(x);      ++table_of(load(&caller's slot))[p].calls; p(x);
//
//     f:         .quad ABI_NAMEPLATE_MARK, f's key
//                f:
//
// The count goes in before inlining, so it stays even if GCC later works out the target. It knows
// only an address, and the nameplate in front of that says which function it is. A table of all
// addresses would say so too, but it would keep every function alive under --gc-sections.
// Functions with different nameplates differ, so identical-code folding leaves them apart.
#include "measures/pointer_calls.h"

#include "emit/assembly.h"
#include "emit/module.h"
#include "emit/unit.h"
#include "gcc/builder.h"
#include "gcc/names.h"
#include "gcc/pipeline.h"

#define COUNT_NOTE "# instr pointer call\n"
// A mark as in gcc.h, with the key for its argument.
#define NAMEPLATE_MARK "instr nameplate"

gimple *count_pointer_call(gcall *call) {
  tree target = gimple_call_fn(call);
  if (TREE_CODE(target) == OBJ_TYPE_REF)
    target = OBJ_TYPE_REF_EXPR(target);
  record_reference slot = add_targets_slot(function_behind(current_function_decl));
  target_asm count = count_target_template();
  builder code(gimple_location(call));
  code.add(build_asm(COUNT_NOTE + slot.definition + load_slots_template(slot.label) + count.text,
                     {{count.slot_constraint, code.variable(ptr_type_node)},
                      {count.table_constraint, code.variable(ptr_type_node)},
                      {"=&r", code.variable(ptr_type_node)},
                      {"r", unshare_expr(target)}}));
  return code.finish();
}

void give_nameplate(tree function, uint64_t key) {
  tree argument = build_tree_list(NULL_TREE, build_int_cstu(uint64_type_node, key));
  DECL_ATTRIBUTES(function) =
      tree_cons(get_identifier(NAMEPLATE_MARK), argument, DECL_ATTRIBUTES(function));
}

// Zero if it has none.
static uint64_t key_on_nameplate(tree function) {
  tree mark = lookup_attribute(NAMEPLATE_MARK, DECL_ATTRIBUTES(function));
  return mark ? tree_to_uhwi(TREE_VALUE(TREE_VALUE(mark))) : 0;
}

// A thunk calls its function just once, perhaps through another thunk.
void give_thunks_nameplates() {
  cgraph_node *thunk;
  FOR_EACH_DEFINED_FUNCTION(thunk) {
    cgraph_node *node = thunk;
    while ((node->thunk || node->former_thunk_p()) && node->callees)
      node = node->callees->callee->ultimate_alias_target();
    if (node != thunk && key_on_nameplate(node->decl))
      give_nameplate(thunk->decl, key_on_nameplate(node->decl));
  }
}

static std::string nameplate_text(uint64_t key) {
  return ".quad " ABI_QUOTE(ABI_NAMEPLATE_MARK) ", " + std::to_string(key) + "\n";
}

// An inline function may have no copy to link with. If GCC has inlined the call, the count would be
// all that needs one. So it gets a nameplate that stands alone.
static void replace_target(gasm *count, tree function) {
  static unsigned plates;
  std::string label = ".Linstr_nameplate" + std::to_string(plates++);
  fputs((push_section(".rodata.instr", "a", "") + nameplate_text(key_on_nameplate(function)) +
         label + ": .byte 0\n.popsection\n")
            .c_str(),
        asm_out_file);
  tree address = make_ssa_name(ptr_type_node);
  insert_before(count,
                SSA_NAME_DEF_STMT(address) = build_asm(address_template(label), {{"=r", address}}));
  TREE_VALUE(gimple_asm_input_op(count, 0)) = address;
  update_stmt(count);
}

static bool is_called_here(tree function) {
  bool is_called = false;
  each_statement([&](gimple *statement) {
    is_called |= is_gimple_call(statement) && gimple_call_fndecl(statement) == function;
  });
  return is_called;
}

void forget_inlined_targets() {
  each_statement([](gimple *statement) {
    if (!has_note(statement, COUNT_NOTE))
      return;
    tree target = TREE_VALUE(gimple_asm_input_op(as_a<gasm *>(statement), 0));
    tree function = TREE_CODE(target) == ADDR_EXPR ? TREE_OPERAND(target, 0) : NULL_TREE;
    if (function && TREE_CODE(function) == FUNCTION_DECL && DECL_EXTERNAL(function) &&
        DECL_DECLARED_INLINE_P(function) && !is_called_here(function))
      replace_target(as_a<gasm *>(statement), function);
  });
}

// GCC lets a program ask for room between a function's alignment and its label, to patch later.
// That is the one place where a plugin can write, so a nameplate poses as such room.
static decltype(targetm.asm_out.print_patchable_function_entry) write_room_to_patch;
static decltype(targetm.asm_out.output_mi_thunk) write_thunk;
static bool is_nameplate_next;

// Only calls by name reach a local function. One with room of its own to patch must keep that.
void ask_for_nameplate() {
  cgraph_node *node = cgraph_node::get(current_function_decl);
  is_nameplate_next = key_on_nameplate(node->decl) && !node->local && !crtl->patch_area_entry;
  if (is_nameplate_next) {
    crtl->patch_area_entry = 1;
    crtl->patch_area_size++;
  }
}

static void write_nameplate_or_room(FILE *file, unsigned HOST_WIDE_INT size, bool is_recorded) {
  if (!is_nameplate_next) {
    write_room_to_patch(file, size, is_recorded);
    return;
  }
  is_nameplate_next = false;
  crtl->patch_area_entry = 0;
  crtl->patch_area_size--;
  unsigned alignment =
      std::max(cgraph_node::get(current_function_decl)->definition_alignment() / BITS_PER_UNIT,
               1U << align_functions.levels[0].log);
  if (alignment > sizeof(abi_nameplate))
    fprintf(file, ".skip %zu\n", alignment - sizeof(abi_nameplate));
  fputs(nameplate_text(key_on_nameplate(current_function_decl)).c_str(), file);
}

// Such a thunk goes through no pass.
static void write_thunk_with_nameplate(FILE *file, tree thunk, HOST_WIDE_INT offset,
                                       HOST_WIDE_INT virtual_offset, tree function) {
  ask_for_nameplate();
  write_thunk(file, thunk, offset, virtual_offset, function);
}

static void take_over_hooks(void *, void *) {
  write_room_to_patch = targetm.asm_out.print_patchable_function_entry;
  targetm.asm_out.print_patchable_function_entry = write_nameplate_or_room;
  write_thunk = targetm.asm_out.output_mi_thunk;
  targetm.asm_out.output_mi_thunk = write_thunk_with_nameplate;
}

void start_writing_nameplates(const char *plugin_name) {
  register_callback(plugin_name, PLUGIN_START_UNIT, take_over_hooks, nullptr);
}
