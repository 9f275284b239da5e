// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IPawlSettlement} from "./IPawlSettlement.sol";
import {MerkleLog} from "./MerkleLog.sol";
import {StateTree} from "./StateTree.sol";

/// @title Holds the block log of one Pawl chain, which can grow here and can never be rewritten.
contract PawlSettlement is IPawlSettlement {
    /// @dev A block's hash and a state root.
    uint256 private constant ENTRY_BYTES = 64;

    /// @notice The only account that may post. It shares a storage slot with `size`, since each post reads both.
    address public poster;
    /// @inheritdoc IPawlSettlement
    uint64 public size;
    /// @inheritdoc IPawlSettlement
    mapping(uint64 logSize => bytes32) public rootAt;

    /// @notice The account that may replace the poster.
    address public owner;
    /// @notice The account that may accept the ownership, or 0.
    address public pendingOwner;

    event PosterChanged(address indexed poster);
    event OwnershipOffered(address indexed pendingOwner);
    event OwnerChanged(address indexed owner);

    error NotOwner(address sender);
    error NotPendingOwner(address sender);
    error ZeroAddress();

    modifier onlyOwner() {
        if (msg.sender != owner) revert NotOwner(msg.sender);
        _;
    }

    constructor(address firstOwner, address firstPoster) {
        if (firstOwner == address(0) || firstPoster == address(0)) revert ZeroAddress();
        owner = firstOwner;
        poster = firstPoster;
        emit OwnerChanged(firstOwner);
        emit PosterChanged(firstPoster);
    }

    /// @inheritdoc IPawlSettlement
    function post(uint64 newSize, bytes32 root, bytes32[] calldata consistencyProof) external {
        if (msg.sender != poster) revert NotPoster(msg.sender);
        // A root of 0 stands for a size that was never posted.
        if (newSize == 0 || root == 0) revert EmptyPost();
        uint64 held = size;
        if (newSize < held) revert SmallerSize(newSize, held);
        if (newSize == held) {
            if (root != rootAt[held]) revert InconsistentHistory();
        } else {
            bool isConsistent = held == 0
                ? consistencyProof.length == 0
                : MerkleLog.extendsLog(held, rootAt[held], newSize, root, consistencyProof);
            if (!isConsistent) revert InconsistentHistory();
            size = newSize;
            rootAt[newSize] = root;
        }
        emit Posted(newSize, root);
    }

    /// @inheritdoc IPawlSettlement
    function verifyState(
        bytes calldata key,
        bytes calldata value,
        StateProof calldata proof
    ) external view returns (uint64 blockNumber) {
        if (proof.entry.length != ENTRY_BYTES) revert EntryWithoutStateRoot(proof.entry.length);
        bytes32 logRoot = rootAt[proof.logSize];
        if (logRoot == 0) revert SizeNotPosted(proof.logSize);
        bytes32 leaf = MerkleLog.leafHash(proof.entry);
        if (!MerkleLog.includes(proof.logSize, logRoot, proof.blockNumber, leaf, proof.logHashes)) {
            revert EntryNotInLog();
        }
        bytes32 stateRoot = bytes32(proof.entry[32:]);
        if (!StateTree.holds(stateRoot, key, value, proof.siblings)) revert ValueNotInState();
        return proof.blockNumber;
    }

    /// @notice Replaces the poster. The new one must continue the same history.
    function setPoster(address newPoster) external onlyOwner {
        if (newPoster == address(0)) revert ZeroAddress();
        poster = newPoster;
        emit PosterChanged(newPoster);
    }

    /// @notice Offers the ownership, which moves only once it is accepted, so that a mistyped address loses nothing.
    /// @param newOwner 0 withdraws an offer.
    function transferOwnership(address newOwner) external onlyOwner {
        pendingOwner = newOwner;
        emit OwnershipOffered(newOwner);
    }

    function acceptOwnership() external {
        if (msg.sender != pendingOwner) revert NotPendingOwner(msg.sender);
        owner = msg.sender;
        delete pendingOwner;
        emit OwnerChanged(msg.sender);
    }
}
