package protocol

// MaxDepth is how many parents a run may have above it.
const MaxDepth = 32
