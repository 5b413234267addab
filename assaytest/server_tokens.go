package assaytest

import "github.com/assay/assay"

// chatTokens returns a reply's tokens as OpenAI and Ollama write them.
func chatTokens(resp *assay.Response) []object {
	entry := func(text string, logProb float64) object {
		numbers := make([]int, len(text))
		for i := range len(text) {
			numbers[i] = int(text[i])
		}
		return object{"token": text, "logprob": logProb, "bytes": numbers}
	}
	var tokens []object
	for _, t := range resp.Tokens {
		chosen := entry(resp.Text[t.Start:t.End], t.LogProb)
		chosen["top_logprobs"] = candidates(resp, t, entry)
		tokens = append(tokens, chosen)
	}
	return tokens
}

// geminiTokens returns a reply's tokens as Gemini writes them.
func geminiTokens(resp *assay.Response) object {
	entry := func(text string, logProb float64) object { return object{"token": text, "logProbability": logProb} }
	var chosen, top []object
	for _, t := range resp.Tokens {
		all := candidates(resp, t, entry)
		chosen, top = append(chosen, all[0]), append(top, object{"candidates": all})
	}
	return object{"chosenCandidates": chosen, "topCandidates": top}
}

// candidates returns a token and then its rivals.
func candidates(resp *assay.Response, t assay.Token, entry func(text string, logProb float64) object) []object {
	all := []object{entry(resp.Text[t.Start:t.End], t.LogProb)}
	for _, rival := range t.Rivals {
		all = append(all, entry(rival.Text, rival.LogProb))
	}
	return all
}
