package storm

// agenda is a binary min-heap. container/heap would cost an indirect call for each comparison
// and an allocation for each push.
type agenda []appointment

func (h *agenda) push(a appointment) {
	*h = append(*h, a)
	h.rise(len(*h)-1, a)
}

func (h agenda) rise(i int, a appointment) {
	for i > 0 && h[(i-1)/2] > a {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = a
}

// pop lets the hole at the root sink to a leaf, which takes no unpredictable branch, and fills it
// with the last element, which seldom has far to rise.
func (h *agenda) pop() appointment {
	heap := *h
	first, last := heap[0], len(heap)-1
	hole := 0
	for child := 1; child < last; child = 2*hole + 1 {
		var right int
		if heap[child+1] < heap[child] {
			right = 1
		}
		heap[hole] = heap[child+right]
		hole = child + right
	}
	heap.rise(hole, heap[last])
	*h = heap[:last]
	return first
}
