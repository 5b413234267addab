package outline

// maxGroup caps the blocks that make one record.
const maxGroup = 12

// grouped joins the blocks that recur together, as a name, a role and an address do
// that are a paragraph each. It finds a kind that each record has once, and then
// where the records start.
func grouped(blocks []*Block) []*Block {
	marks := marker(blocks)
	if marks == nil {
		return blocks
	}
	// lead is how many blocks of a record stand before its mark. The first record has nothing else there.
	lead := 0
	for lead < marks[0] && lead+1 < marks[1]-marks[0] && blocks[marks[0]-lead-1].Kind == blocks[marks[1]-lead-1].Kind {
		lead++
	}
	var out []*Block
	done, longest := 0, 0
	for i, mark := range marks {
		start := max(mark-lead, done)
		end := min(start+longest, len(blocks))
		if i+1 < len(marks) {
			if end = marks[i+1] - lead; end-start > maxGroup {
				end = start + longest
			}
		}
		end = max(end, mark+1)
		group := &Block{Span: Span{blocks[start].Start, blocks[end-1].End}, Kind: "group" + blocks[mark].Kind}
		group.own(blocks[start:end:end])
		out = append(append(out, blocks[done:start]...), group)
		done, longest = end, max(longest, end-start)
	}
	return append(out, blocks[done:]...)
}

// marker returns the places of the commonest kind that recurs at short distances but never twice in a row.
func marker(blocks []*Block) (best []int) {
	if len(blocks) < 2*MinRun {
		return nil
	}
	places := map[string][]int{}
	for i, b := range blocks {
		places[b.Kind] = append(places[b.Kind], i)
	}
	for i, b := range blocks {
		own := places[b.Kind]
		if own[0] != i || len(own) < MinRun || len(own) <= len(best) || len(own)*maxGroup < len(blocks) {
			continue
		}
		odd := 0
		for n := 1; n < len(own); n++ {
			if distance := own[n] - own[n-1]; distance == 1 || distance > maxGroup {
				odd++
			}
		}
		if 10*odd < len(own) {
			best = own
		}
	}
	return best
}
