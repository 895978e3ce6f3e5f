package policy

// guesses are the forecasts of the same arrivals by each pattern at each memory.
type guesses [patterns * memories]float64

// blend learns the mean of guesses, with weights that add up to 1, that has lately had the least squared error.
type blend struct {
	Weights guesses
	Errors  [len(guesses{})]guesses // the fading sums of the products of the guesses' errors
}

// distrust is the error that a guess is charged before it has made any, which is what decides while there is no
// evidence. Guesses that remember longer than the favoured memory start with next to no weight.
func distrust(guess, favoured int) float64 {
	if guess%memories > favoured {
		return 50
	}
	return 5
}

func (b *blend) of(g *guesses, favoured int) (mean float64) {
	if b.Weights == (guesses{}) {
		for i := range b.Weights {
			if i%memories <= favoured {
				b.Weights[i] = 1 / float64(patterns*(favoured+1))
			}
		}
	}
	for i, weight := range b.Weights {
		mean += weight * g[i]
	}
	return mean
}

// learn takes one outcome, with errors in units of scale, and moves the weights towards their best.
func (b *blend) learn(g *guesses, actual, scale, kept float64, favoured int) {
	var errors, slopes guesses
	for i := range errors {
		errors[i] = (g[i] - actual) / scale
	}
	for i := range b.Errors {
		row, slope := &b.Errors[i], distrust(i, favoured)*b.Weights[i]
		for j := range row {
			row[j] = row[j]*kept + errors[i]*errors[j]
			slope += row[j] * b.Weights[j]
		}
		slopes[i] = slope
	}
	from, to := -1, 0
	for i, slope := range slopes {
		if b.Weights[i] > 0 && (from < 0 || slope > slopes[from]) {
			from = i
		}
		if slope < slopes[to] {
			to = i
		}
	}
	if from < 0 || from == to {
		return
	}
	curvature := b.Errors[from][from] + b.Errors[to][to] - 2*b.Errors[from][to] + distrust(from, favoured) + distrust(to, favoured)
	moved := min((slopes[from]-slopes[to])/curvature, b.Weights[from])
	b.Weights[from], b.Weights[to] = b.Weights[from]-moved, b.Weights[to]+moved
}
