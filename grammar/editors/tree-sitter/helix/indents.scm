[(block) (list) (comprehension) (call) (parentheses)] @indent

["}" "]" ")"] @outdent
