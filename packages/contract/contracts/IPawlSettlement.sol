// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @title What a Pawl chain has settled, for other contracts to ask about.
/// @notice Nothing here proves that the chain's app ran correctly. Whoever holds the posting key, and the owner who
/// can replace that key, can make any value provable.
interface IPawlSettlement {
    /// @dev Both lists of hashes go from the leaf up.
    struct StateProof {
        /// The path from the key's leaf to the state root.
        bytes32[] siblings;
        uint64 blockNumber;
        /// The block's entry in the block log: its hash, and then its state root.
        bytes entry;
        /// Any size that was posted, and that is above `blockNumber`.
        uint64 logSize;
        /// The path from the entry to the root that was posted with `logSize`.
        bytes32[] logHashes;
    }

    /// @notice The block log has `size` entries and this root, so the blocks below `size` are settled.
    event Posted(uint64 indexed size, bytes32 root);

    error NotPoster(address sender);
    error EmptyPost();
    error SmallerSize(uint64 offered, uint64 held);
    /// @notice The log that was offered is not shown to begin with the log that the contract holds.
    error InconsistentHistory();

    error SizeNotPosted(uint64 logSize);
    error EntryWithoutStateRoot(uint256 entryLength);
    error EntryNotInLog();
    error ValueNotInState();

    /// @notice The size of the newest post, or 0 before the first.
    function size() external view returns (uint64);

    /// @notice The root that was posted with this size, or 0 if the size was never posted.
    function rootAt(uint64 logSize) external view returns (bytes32);

    /// @notice Reverts unless the key had this value after a settled block.
    /// @dev A proof that was good once stays good, so the value may have changed since that block.
    /// @param key The key as UTF-8.
    /// @param value The value as canonical JSON (RFC 8785).
    /// @return blockNumber The block after which the key had the value.
    function verifyState(
        bytes calldata key,
        bytes calldata value,
        StateProof calldata proof
    ) external view returns (uint64 blockNumber);

    /// @notice Settles a longer block log. Only the poster may call it.
    /// @dev Repeating the newest post changes nothing, needs no proof, and emits `Posted` again.
    /// @param consistencyProof The RFC 6962 proof from the newest post to this one. It is empty for the first post.
    function post(uint64 newSize, bytes32 root, bytes32[] calldata consistencyProof) external;
}
