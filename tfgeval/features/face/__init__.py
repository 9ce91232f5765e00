"""The face in each frame: its mesh, landmarks, embedding and action units."""
