# Turns the output of --help, with one line for each paragraph, into the sections of a man page.

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return "\\&" text
}

function end_example() {
	if (section == "EXAMPLES")
		print ".EE\n.nh"
}

# Returns whether the section is a new one.
function enter(name) {
	if (section == name)
		return 0
	end_example()
	print ".SH " (section = name)
	return 1
}

function trimmed(text) {
	sub(/^ +/, "", text)
	return text
}

/^$/ { next }

sub(/^(Usage|  or): +/, "") {
	if (!enter("SYNOPSIS"))
		print ".br"
	print roff($0)
	next
}

/^Examples:$/ {
	enter("EXAMPLES")
	print ".EX"
	next
}

section == "EXAMPLES" && sub(/^  /, "") {
	print roff($0)
	next
}

/^ [^ ].*:$/ {
	enter("OPTIONS")
	has_groups = 1
	sub(/:$/, "")
	print ".SS " roff(trimmed($0))
	next
}

# These options have no heading.
/^  -h, --help/ && has_groups { print ".SS Help" }

# Its description follows on the same line or on the next.
match($0, /^  (-., |    )--[^ ]+/) {
	description = trimmed(substr($0, RLENGTH + 1))
	option = trimmed(substr($0, 1, RLENGTH))
	enter("OPTIONS")
	print ".TP\n.B " roff(option)
	if (description)
		print roff(description)
	next
}

/^  [a-z]/ {
	enter("COMMANDS")
	print ".TP\n.BR phasetrace\\-" $1 " (1)"
	$1 = ""
}

/^[^ ]/ && !enter(section ~ /SYNOPSIS|DESCRIPTION/ ? "DESCRIPTION" : "NOTES") { print ".PP" }

{ print roff(trimmed($0)) }

END { end_example() }
