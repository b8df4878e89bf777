"""What a comparison is asked to do: its boards, its contestants, and their code."""
