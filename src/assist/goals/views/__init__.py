"""What people and agents are told of a goal. Only these modules turn a cause into a sentence."""
