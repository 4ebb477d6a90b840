"""Plans a grasp and checks it against everything on the table, before the arm moves."""
