/** Whether a body is an event stream, whatever its content type says. */
export const startsAsStream = (text: string): boolean => /^\s*(?:event|data|id|retry)?:/.test(text);
