/* The viewer, as two strings. The scripts are joined into one module, in this order. */
	.section .rodata
	.globl html_before_data, html_after_data
	.hidden html_before_data, html_after_data

html_before_data:
	.incbin "head.html"
	.ascii "<style>\n"
	.incbin "page.css"
	.incbin "views.css"
	.ascii "</style>\n"
	.incbin "body.html"
	.byte 0

html_after_data:
	.ascii "<script type=\"module\">\n"
	.incbin "format.js"
	.incbin "dom.js"
	.incbin "names.js"
	.incbin "address.js"
	.incbin "model.js"
	.incbin "call_tree.js"
	.incbin "virtual_list.js"
	.incbin "table.js"
	.incbin "flame.js"
	.incbin "syntax.js"
	.incbin "annotations.js"
	.incbin "source.js"
	.incbin "details.js"
	.incbin "loops.js"
	.incbin "edges.js"
	.incbin "scopes.js"
	.incbin "rows.js"
	.incbin "summary.js"
	.incbin "main.js"
	.asciz "</script>\n"

	.section .note.GNU-stack, "", @progbits
