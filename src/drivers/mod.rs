//! Ready-made agents that run turns.
