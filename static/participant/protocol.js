/** The shapes that cross the wire. docs/protocol.md describes them. */

/** @typedef {{kind: string, step?: string, node?: number, [field: string]: unknown}} RunEvent */

/**
 * @template [Setup=any]
 * @template [Data=any]
 * @typedef {object} View
 * @property {string} step
 * @property {string} kind
 * @property {string} screen
 * @property {string} html
 * @property {Setup} setup
 * @property {Data} data
 * @property {number} progress
 * @property {boolean} may_skip
 */

/**
 * @typedef {object} Reply
 * @property {number} [next_seq]
 * @property {View} [view]
 * @property {{code: string, message: string}} [error]
 */

export {};
