"""Joins candidate sites into a lattice, in one sweep along the forward strand.

A node is a site in one phase. It closes the region to its left and opens the one to its right.
Open nodes wait in a *channel*: one for intergenic sequence, one per strand and frame for exons,
and one per strand, phase and class for introns. A closing node gets an edge from every node
waiting in its channel. Nodes that have waited past the explicit length are folded into the
channel's *chain*, a single node that stands for them all, so regions can be of any length.
"""

import numpy as np

cdef enum:
    INTERGENIC, EXON, INTRON

cdef enum:  # the columns of `roles`
    STRAND, LEFT, RIGHT, ENDS_PIECE, IS_STOP

cdef enum:
    CLASSES = 32
    FIRST_EXON_CHANNEL = 1
    FIRST_INTRON_CHANNEL = 7
    CHANNELS = FIRST_INTRON_CHANNEL + 6 * CLASSES
    UNKNOWN_CONTEXT = 624
    NONE = -1

cdef struct Waiting:
    int position
    int closable_from
    int stop_free_from
    int next

cdef struct Channel:
    int head
    int tail
    int size
    int chain
    int chain_stop_free_from

cdef struct Graph:
    int nodes
    Py_ssize_t edges
    Py_ssize_t capacity
    int* slot
    int* first_edge
    int* source
    Waiting* waiting


cdef inline void add_edge(Graph* graph, int source) noexcept nogil:
    if graph.edges < graph.capacity:
        graph.source[graph.edges] = source
    graph.edges += 1


cdef inline void add_new_edge(Graph* graph, int source) noexcept nogil:
    """Unless there is no such node, or the next node has this edge already."""
    cdef Py_ssize_t e
    for e in range(graph.first_edge[graph.nodes], min(graph.edges, graph.capacity)):
        if graph.source[e] == source:
            return
    if source != NONE:
        add_edge(graph, source)


cdef inline int add_node(Graph* graph, int slot) noexcept nogil:
    """Make a node of the edges added since the last one."""
    graph.slot[graph.nodes] = slot
    graph.nodes += 1
    graph.first_edge[graph.nodes] = graph.edges
    return graph.nodes - 1


cdef inline int pop(Graph* graph, Channel* channel) noexcept nogil:
    cdef int node = channel.head
    channel.head = graph.waiting[node].next
    channel.size -= 1
    return node


cdef inline void push(Graph* graph, Channel* channel, int node) noexcept nogil:
    if channel.size:
        graph.waiting[channel.tail].next = node
    else:
        channel.head = node
    channel.tail = node
    channel.size += 1


cdef inline void fold(Graph* graph, Channel* channel, int before) noexcept nogil:
    """Fold the nodes that opened before a position into the chain."""
    if not channel.size or graph.waiting[channel.head].position >= before:
        return
    if channel.chain != NONE:
        add_edge(graph, channel.chain)
    while channel.size and graph.waiting[channel.head].position < before:
        channel.chain_stop_free_from = graph.waiting[channel.head].stop_free_from
        add_edge(graph, pop(graph, channel))
    channel.chain = add_node(graph, NONE)


cdef inline void end_reading_frame(Graph* graph, Channel* channel, int stop) noexcept nogil:
    """Forget the exons that would hold the stop codon at `stop`."""
    if channel.chain_stop_free_from <= stop:
        channel.chain = NONE
    while channel.size and graph.waiting[channel.head].stop_free_from <= stop:
        pop(graph, channel)


cdef inline void close(
    Graph* graph, Channel* channel, int position, int fan_in
) noexcept nogil:
    cdef int node, _
    if channel.chain != NONE:
        add_edge(graph, channel.chain)
    while channel.size > fan_in:
        pop(graph, channel)
    node = channel.head
    for _ in range(channel.size):
        if graph.waiting[node].closable_from > position:
            break
        add_edge(graph, node)
        node = graph.waiting[node].next


def link(
    const Py_ssize_t[::1] order,
    const Py_ssize_t[::1] position,
    const unsigned char[::1] role,
    const unsigned char[:, ::1] live,
    const int[:, ::1] roles,
    const unsigned char[::1] bases,
    const unsigned char[::1] barriers,
    const Py_ssize_t[::1] piece_starts,
    const unsigned char[:, :, ::1] intron_class,
    const unsigned int[:, :, ::1] closable_classes,
    const int[::1] shortest,
    const int[::1] explicit,
    int fan_in,
    const Py_ssize_t[:, ::1] offered,
    int[::1] source,
):
    # Each chain node takes up at least one site node.
    cdef Py_ssize_t most_nodes = 2 * np.count_nonzero(live) + 2
    cdef int[::1] slot = np.empty(most_nodes, np.int32)
    cdef int[::1] first_edge = np.zeros(most_nodes + 1, np.int32)
    cdef int[:, ::1] waiting = np.empty((most_nodes, sizeof(Waiting) // sizeof(int)), np.int32)
    cdef Graph graph = Graph(
        0, 0, source.shape[0], &slot[0], &first_edge[0], &source[0], <Waiting*>&waiting[0, 0]
    )
    cdef int[::1] node_of = np.full(3 * live.shape[0] if offered.shape[0] else 0, NONE, np.int32)
    cdef Channel channels[CHANNELS]
    cdef Channel* channel
    cdef int last_stop[2][3]
    cdef const int* site
    cdef Py_ssize_t i, s, piece = 0, offer = 0, first_offer, k
    cdef int c, x, strand, phase, left_phase, frame, context, node, closing_at, scanned = 0
    cdef unsigned int classes

    with nogil:
        for c in range(CHANNELS):
            channels[c] = Channel(NONE, NONE, 0, NONE, 0)
        for c in range(6):
            last_stop[c // 3][c % 3] = NONE
        channels[0].chain = add_node(&graph, NONE)

        for i in range(order.shape[0]):
            s = order[i]
            x = position[s]
            site = &roles[role[s], 0]
            strand = site[STRAND]

            while piece < piece_starts.shape[0] and piece_starts[piece] <= x:
                # Nothing but intergenic sequence joins one piece to the next.
                fold(&graph, channels, x + 1)
                for c in range(1, CHANNELS):
                    channels[c].size, channels[c].chain = 0, NONE
                piece += 1

            if site[LEFT] == EXON:
                # An exon may hold the stop codon that ends it.
                while scanned + 3 <= x - site[IS_STOP]:
                    for c in range(2):
                        if barriers[scanned] >> c & 1:
                            last_stop[c][scanned % 3] = scanned
                    scanned += 1

            context = UNKNOWN_CONTEXT
            closing_at = x
            if not site[ENDS_PIECE]:
                context = ((bases[x - 2] * 5 + bases[x - 1]) * 5 + bases[x]) * 5 + bases[x + 1]
            elif site[LEFT] == INTRON:
                closing_at += shortest[INTRON]  # the rest of it lies beyond the piece

            for phase in range(3):
                first_offer = offer
                while offer < offered.shape[0] and offered[offer, 1] == 3 * s + phase:
                    offer += 1
                if not live[s, phase]:
                    continue
                left_phase = (3 - phase) % 3 if strand else phase
                frame = (x - left_phase) % 3

                classes = 1
                channel = channels
                if site[LEFT] == EXON:
                    channel += FIRST_EXON_CHANNEL + 3 * strand + frame
                    end_reading_frame(&graph, channel, last_stop[strand][frame])
                elif site[LEFT] == INTRON:
                    channel += FIRST_INTRON_CHANNEL + (3 * strand + left_phase) * CLASSES
                    classes = closable_classes[strand, left_phase, context]
                # Chain nodes come first, since a node's edges must be added in one run.
                c = 0
                while classes >> c:
                    if classes >> c & 1:
                        fold(&graph, channel + c, x - explicit[site[LEFT]])
                    c += 1
                c = 0
                while classes >> c:
                    if classes >> c & 1:
                        close(&graph, channel + c, closing_at, fan_in)
                    c += 1
                for k in range(first_offer, offer):
                    add_new_edge(&graph, node_of[offered[k, 0]])
                if <int>graph.edges == first_edge[graph.nodes]:
                    continue  # no parse reaches it
                node = add_node(&graph, 3 * s + phase)
                if offered.shape[0]:
                    node_of[3 * s + phase] = node

                graph.waiting[node] = Waiting(x, x + shortest[site[RIGHT]], x + site[IS_STOP], NONE)
                channel = channels
                if site[RIGHT] == EXON:
                    channel += FIRST_EXON_CHANNEL + 3 * strand + frame
                elif site[RIGHT] == INTRON:
                    channel += FIRST_INTRON_CHANNEL + (3 * strand + left_phase) * CLASSES
                    channel += intron_class[strand, left_phase, context]
                    if site[ENDS_PIECE]:
                        graph.waiting[node].closable_from = x
                push(&graph, channel, node)

        fold(&graph, channels, bases.shape[0])
        add_edge(&graph, channels[0].chain)
        add_node(&graph, NONE)
    return np.asarray(slot)[: graph.nodes], np.asarray(first_edge)[: graph.nodes + 1], graph.edges


def prune(
    const int[::1] slot,
    const int[::1] first_edge,
    const int[::1] source,
    const unsigned char[::1] keep,
):
    cdef Py_ssize_t nodes = slot.shape[0], v, e
    cdef int[::1] new_slot = np.empty(nodes, np.int32)
    cdef int[::1] new_first_edge = np.zeros(nodes + 1, np.int32)
    cdef int[::1] new_source = np.empty(source.shape[0], np.int32)
    cdef int[::1] renumbered = np.full(nodes, NONE, np.int32)
    cdef Graph graph = Graph(
        0, 0, source.shape[0], &new_slot[0], &new_first_edge[0], &new_source[0], NULL
    )
    cdef Py_ssize_t arriving
    cdef bint link
    with nogil:
        renumbered[0] = add_node(&graph, NONE)
        for v in range(1, nodes):
            if slot[v] != NONE and not keep[v]:
                continue
            for e in range(first_edge[v], first_edge[v + 1]):
                link = slot[v] == NONE and slot[source[e]] == NONE
                if (link or keep[nodes + e]) and renumbered[source[e]] != NONE:
                    add_edge(&graph, renumbered[source[e]])
            arriving = graph.edges - new_first_edge[graph.nodes]
            if (
                arriving == 1
                and v < nodes - 1
                and slot[v] == NONE
                and new_slot[new_source[graph.edges - 1]] == NONE
            ):
                # A link that nothing joins any more is the same as the one before it.
                graph.edges -= 1
                renumbered[v] = new_source[graph.edges]
            elif arriving:
                renumbered[v] = add_node(&graph, slot[v])
    return (
        np.array(new_slot[: graph.nodes]),
        np.array(new_first_edge[: graph.nodes + 1]),
        np.array(new_source[: graph.edges]),
    )
